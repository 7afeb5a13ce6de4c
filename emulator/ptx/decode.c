// Mnemonics. Whatever is not listed here is refused, so that no modifier (.ftz, .sat) is ignored.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "instruction.h"

typedef enum { INTEGERS, FLOATS, ANY } Domain;

static const struct {
  const char *stem;  // The mnemonic without its types, vector length and memory qualifiers.
  Domain domain;
  Opcode opcode;
  uint8_t comparison;
} STEMS[] = {
    {"add", INTEGERS, ADD, 0},
    {"sub", INTEGERS, SUB, 0},
    {"neg", INTEGERS, NEG, 0},
    {"mul.lo", INTEGERS, MUL, 0},
    {"mad.lo", INTEGERS, MAD, 0},
    {"mul.wide", INTEGERS, MUL_WIDE, 0},
    {"div", INTEGERS, DIV, 0},
    {"rem", INTEGERS, REM, 0},
    {"min", INTEGERS, MIN, 0},
    {"max", INTEGERS, MAX, 0},
    {"and", INTEGERS, AND, 0},
    {"or", INTEGERS, OR, 0},
    {"xor", INTEGERS, XOR, 0},
    {"not", INTEGERS, NOT, 0},
    {"shl", INTEGERS, SHL, 0},
    {"shr", INTEGERS, SHR, 0},
    {"prmt", INTEGERS, PRMT, 0},
    {"bfi", INTEGERS, BFI, 0},
    {"popc", INTEGERS, POPC, 0},
    {"cvt", INTEGERS, CVT, 0},
    {"cvta.to.global", INTEGERS, MOV, 0},
    {"setp.eq", INTEGERS, SETP, EQUAL},
    {"setp.ne", INTEGERS, SETP, LESS | GREATER},
    {"setp.lt", INTEGERS, SETP, LESS},
    {"setp.le", INTEGERS, SETP, LESS | EQUAL},
    {"setp.gt", INTEGERS, SETP, GREATER},
    {"setp.ge", INTEGERS, SETP, GREATER | EQUAL},
    // Without .rn, ptxas may contract a product and a sum, and the bits are anyone's guess.
    {"add.rn", FLOATS, FLOAT_ADD, 0},
    {"mul.rn", FLOATS, FLOAT_MUL, 0},
    {"fma.rn", FLOATS, FLOAT_FMA, 0},
    {"setp.eq", FLOATS, FLOAT_SETP, EQUAL},
    {"setp.lt", FLOATS, FLOAT_SETP, LESS},
    {"setp.gt", FLOATS, FLOAT_SETP, GREATER},
    {"setp.nan", FLOATS, FLOAT_SETP, UNORDERED},
    {"mov", ANY, MOV, 0},
    {"selp", ANY, SELP, 0},
    {"ld", ANY, LOAD, 0},
    {"st", ANY, STORE, 0},
    {"atom.add", INTEGERS, ATOMIC_ADD, 0},
    {"atom.exch", INTEGERS, ATOMIC_EXCHANGE, 0},
    {"atom.inc", INTEGERS, ATOMIC_INCREMENT, 0},
    {"atom.cas", INTEGERS, ATOMIC_CAS, 0},
    {"fence", ANY, FENCE, 0},
    {"bar.sync", ANY, BARRIER, 0},
    {"bar.red.or", ANY, BARRIER_OR, 0},
    {"nanosleep", INTEGERS, SLEEP, 0},
    {"bra", ANY, BRA, 0},
    {"bra.uni", ANY, BRA, 0},
    {"ret", ANY, RET, 0},
};

static const struct {
  const char *mnemonic;
  Opcode opcode;
} CONVERSIONS[] = {
    {"cvt.f32.f16", FROM_HALF},
    {"cvt.rn.f16.f32", TO_HALF},
    {"cvt.rn.f32.f64", FROM_DOUBLE},
    {"cvt.f64.f32", TO_DOUBLE},
};

// Removes a last part such as ".u32" from the mnemonic, if it has one.
static bool take_type(char *mnemonic, Type *type) {
  char *dot = strrchr(mnemonic, '.');
  if (!dot) return false;
  if (strcmp(dot, ".pred") == 0) {
    *type = (Type){.bits = 1};
  } else if (dot[1] && strchr("busf", dot[1]) && atoi(dot + 2) > 0) {
    *type = (Type){atoi(dot + 2), .is_signed = dot[1] == 's', .is_float = dot[1] == 'f'};
  } else {
    return false;
  }
  *dot = '\0';
  return true;
}

static int take_vector_length(char *mnemonic) {
  char *dot = strrchr(mnemonic, '.');
  if (!dot || (strcmp(dot, ".v2") != 0 && strcmp(dot, ".v4") != 0)) return 1;
  *dot = '\0';
  return dot[2] - '0';
}

// Removes a part such as ".relaxed" from anywhere in the mnemonic, if it has it.
static bool take(char *mnemonic, const char *part) {
  char *at = strstr(mnemonic, part), *after = at ? at + strlen(part) : NULL;
  if (!at || (*after && *after != '.')) return false;
  memmove(at, after, strlen(after) + 1);
  return true;
}

// Returns false for a generic address, which is not implemented.
static bool take_memory_qualifiers(char *mnemonic, Instruction *in) {
  bool is_fence = strncmp(mnemonic, "fence.", 6) == 0, is_atom = strncmp(mnemonic, "atom.", 5) == 0;
  if (!is_fence && !is_atom && strncmp(mnemonic, "ld.", 3) && strncmp(mnemonic, "st.", 3)) return true;
  in->ordering = take(mnemonic, ".acq_rel")   ? ACQUIRE | RELEASE
                 : take(mnemonic, ".acquire") ? ACQUIRE
                 : take(mnemonic, ".release") ? RELEASE
                 : take(mnemonic, ".relaxed") || is_atom ? RELAXED
                                                         : WEAK;
  in->scope = take(mnemonic, ".sys") ? SYSTEM : take(mnemonic, ".cta") ? BLOCK : GPU;
  take(mnemonic, ".gpu");
  in->space = take(mnemonic, ".shared") ? SHARED : take(mnemonic, ".param") ? PARAMETER : GLOBAL;
  return is_fence || in->space != GLOBAL || take(mnemonic, ".global");
}

bool ptx_decode(const char *mnemonic, Instruction *instruction) {
  for (size_t i = 0; i < sizeof CONVERSIONS / sizeof *CONVERSIONS; i++) {
    if (strcmp(mnemonic, CONVERSIONS[i].mnemonic) == 0) {
      instruction->opcode = CONVERSIONS[i].opcode;
      instruction->type = instruction->source_type = (Type){.bits = 32};
      return true;
    }
  }
  char stem[64];
  snprintf(stem, sizeof stem, "%s", mnemonic);
  instruction->source_type = (Type){.bits = 64};
  take_type(stem, &instruction->source_type);
  if (!take_type(stem, &instruction->type)) instruction->type = instruction->source_type;
  instruction->vector_length = take_vector_length(stem);
  if (!take_memory_qualifiers(stem, instruction)) return false;

  bool floats = instruction->type.is_float || instruction->source_type.is_float;
  if (instruction->type.bits > 64 || (floats && instruction->type.bits < 32)) return false;
  for (size_t i = 0; i < sizeof STEMS / sizeof *STEMS; i++) {
    if (strcmp(stem, STEMS[i].stem) == 0 && STEMS[i].domain != (floats ? INTEGERS : FLOATS)) {
      instruction->opcode = STEMS[i].opcode;
      instruction->comparison = STEMS[i].comparison;
      return true;
    }
  }
  return false;
}
