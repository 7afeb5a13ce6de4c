// PTX text to kernels. This is no validator: ptxas checks the shipped PTX.
#include <ctype.h>
#include <search.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "instruction.h"

enum { MAX_SLOTS = 1 << 14, MAX_INSTRUCTIONS = 1 << 14, MAX_HIDDEN = 16 };

// The value of a register's slot, and of a label's until the label is met.
static const uint64_t UNDEFINED = 0xdeadbeefdeadbeef;

typedef struct {
  const char *at;
  char token[256];
  Kernel *kernels;  // The first is the one being read.
  struct hsearch_data slot_of_name;
  char *names[MAX_SLOTS];
  int name_count;
  uint64_t values[MAX_SLOTS];
  bool is_label[MAX_SLOTS];
  // Names that a register of an inner scope hides, with the slots that they had.
  struct { ENTRY *entry; void *slot; } hidden[MAX_HIDDEN];
  int hidden_count;
  int polls;
  char *error;
  size_t error_size;
  jmp_buf failed;
} Parser;

static _Noreturn void fail(Parser *p, const char *reason) {
  snprintf(p->error, p->error_size, "%s, at '%s'", reason, p->token);
  longjmp(p->failed, 1);
}

static bool is_word(char c) { return c && (isalnum((unsigned char)c) || strchr("_$%.-", c)); }

// Reads the next word or punctuation mark. At the end, the token is empty.
static void advance(Parser *p) {
  for (;;) {
    p->at += strspn(p->at, " \t\r\n");
    if (strncmp(p->at, "//", 2) != 0) break;
    p->at += strcspn(p->at, "\n");
  }
  size_t length = 0;
  while (is_word(p->at[length])) length++;
  if (length == 0 && *p->at) length = 1;
  snprintf(p->token, sizeof p->token, "%.*s", (int)length, p->at);
  p->at += length;
}

static bool accept(Parser *p, const char *token) {
  if (!p->token[0]) fail(p, "the text ends early");
  if (strcmp(p->token, token) != 0) return false;
  advance(p);
  return true;
}

static void expect(Parser *p, const char *token) {
  if (!accept(p, token)) fail(p, "unexpected token");
}

static uint64_t number(Parser *p) {
  bool is_float = p->token[0] == '0' && p->token[1] && strchr("fFdD", p->token[1]);
  char *end;
  uint64_t value = is_float ? strtoull(p->token + 2, &end, 16) : strtoull(p->token, &end, 0);
  if (*end && strcmp(end, "U") != 0) fail(p, "expected a number");
  advance(p);
  return value;
}

static int new_slot(Parser *p, uint64_t value) {
  Kernel *kernel = p->kernels;
  if (kernel->slot_count == MAX_SLOTS) fail(p, "too many registers");
  p->values[kernel->slot_count] = value;
  p->is_label[kernel->slot_count] = false;
  return kernel->slot_count++;
}

static ENTRY *entry_of(Parser *p, const char *name) {
  ENTRY *entry;
  if (!hsearch_r((ENTRY){.key = (char *)name}, FIND, &entry, &p->slot_of_name)) {
    intptr_t slot = new_slot(p, UNDEFINED);
    char *key = p->names[p->name_count++] = strdup(name);
    hsearch_r((ENTRY){key, (void *)slot}, ENTER, &entry, &p->slot_of_name);
  }
  return entry;
}

static int named_slot(Parser *p, const char *name) { return (intptr_t)entry_of(p, name)->data; }

// Equal numbers share a slot, since each thread has to be given them all.
static int constant_slot(Parser *p) {
  int slot = named_slot(p, p->token);
  p->values[slot] = number(p);
  return slot;
}

static void forget_names(Parser *p) {
  hdestroy_r(&p->slot_of_name);
  while (p->name_count > 0) free(p->names[--p->name_count]);
}

static int operand(Parser *p) {
  if (isdigit((unsigned char)p->token[0]) || p->token[0] == '-') return constant_slot(p);
  if (!is_word(p->token[0])) fail(p, "expected an operand");
  int slot = named_slot(p, p->token);
  if (strchr(p->token, '.') && slot >= FIXED_SLOTS) fail(p, "unsupported special register");
  advance(p);
  return slot;
}

static void parse_operands(Parser *p, Instruction *in) {
  int count = in->opcode >= LOAD;
  while (!accept(p, ";")) {
    if (accept(p, ",") || accept(p, "}")) continue;
    if (accept(p, "[")) {
      in->operands[0] = operand(p);
      if (accept(p, "+")) in->offset = number(p);
      expect(p, "]");
    } else if (accept(p, "{")) {
      if (in->opcode == MOV) in->opcode = count == 0 ? SPLIT : JOIN;
    } else {
      if (count == MAX_OPERANDS) fail(p, "too many operands");
      in->operands[count++] = operand(p);
    }
  }
  if ((in->opcode == SPLIT || in->opcode == JOIN) && count != 3) fail(p, "mov takes two halves");
}

static void parse_instruction(Parser *p) {
  Kernel *kernel = p->kernels;
  if (kernel->code_length == MAX_INSTRUCTIONS - 1) fail(p, "too many instructions");
  Instruction *in = &kernel->code[kernel->code_length++];
  if (accept(p, "@")) {
    in->guard_negated = accept(p, "!");
    in->guard = operand(p);
  }
  if (!ptx_decode(p->token, in)) fail(p, "the emulator does not implement this instruction");
  advance(p);
  parse_operands(p, in);
  if (in->ordering != WEAK && in->opcode >= LOAD && in->opcode != STORE) in->poll_index = p->polls++;
  kernel->is_concurrent |= in->ordering != WEAK || in->space == SHARED ||
                           (in->opcode >= BARRIER && in->opcode <= SLEEP);
}

// As in ".u64 name" and ".align 8 .b8 name[176]". The name stands for its offset, which is returned.
static size_t parse_variable(Parser *p, size_t *bytes_so_far) {
  size_t alignment = accept(p, ".align") ? number(p) : 0;
  size_t size = atoi(p->token + 2) / 8;
  if (size == 0) fail(p, "expected a type");
  if (alignment == 0) alignment = size;
  advance(p);
  int name = operand(p);
  if (accept(p, "[")) {
    size *= number(p);
    expect(p, "]");
  }
  size_t offset = (*bytes_so_far + alignment - 1) / alignment * alignment;
  *bytes_so_far = offset + size;
  return p->values[name] = offset;
}

static void parse_registers(Parser *p, bool is_inner) {
  for (; !accept(p, ";"); advance(p)) {
    if (!is_inner || p->token[0] == '.' || !is_word(p->token[0])) continue;
    if (p->hidden_count == MAX_HIDDEN) fail(p, "too many registers in an inner scope");
    ENTRY *entry = p->hidden[p->hidden_count].entry = entry_of(p, p->token);
    p->hidden[p->hidden_count++].slot = entry->data;
    entry->data = (void *)(intptr_t)new_slot(p, UNDEFINED);
  }
}

static void leave_scope(Parser *p) {
  while (p->hidden_count > 0) {
    p->hidden_count--;
    p->hidden[p->hidden_count].entry->data = p->hidden[p->hidden_count].slot;
  }
}

static void link_kernel(Parser *p) {
  Kernel *kernel = p->kernels;
  for (Instruction *in = kernel->code; in < kernel->code + kernel->code_length; in++) {
    if (in->opcode != BRA) continue;
    if (!p->is_label[in->operands[0]]) fail(p, "a branch has no target");
    in->offset = p->values[in->operands[0]];
  }
  kernel->constants = calloc(kernel->slot_count, sizeof(Constant));
  for (int slot = 0; slot < kernel->slot_count; slot++) {
    if (p->values[slot] != UNDEFINED && !p->is_label[slot]) {
      kernel->constants[kernel->constant_count++] = (Constant){slot, p->values[slot]};
    }
  }
}

static void parse_body(Parser *p) {
  Kernel *kernel = p->kernels;
  expect(p, "{");
  for (int depth = 1; depth > 0;) {
    if (accept(p, "{")) {
      depth++;
    } else if (accept(p, "}")) {
      depth--;
      leave_scope(p);
    } else if (accept(p, ".reg")) {
      parse_registers(p, depth > 1);
    } else if (accept(p, ".shared")) {
      parse_variable(p, &kernel->shared_bytes);
      expect(p, ";");
    } else if (accept(p, ".pragma")) {
      while (!accept(p, ";")) advance(p);
    } else if (*p->at == ':') {
      int label = operand(p);
      p->values[label] = kernel->code_length;
      p->is_label[label] = true;
      expect(p, ":");
    } else {
      parse_instruction(p);
    }
  }
  ptx_decode("ret", &kernel->code[kernel->code_length++]);
  link_kernel(p);
}

static void parse_parameter(Parser *p) {
  Kernel *kernel = p->kernels;
  expect(p, ".param");
  size_t offset = parse_variable(p, &kernel->parameter_bytes);
  if (kernel->parameter_count == PTX_MAX_PARAMETERS ||
      kernel->parameter_bytes > PTX_MAX_PARAMETER_BYTES) {
    fail(p, "too many parameters");
  }
  kernel->parameters[kernel->parameter_count].offset = offset;
  kernel->parameters[kernel->parameter_count++].size = kernel->parameter_bytes - offset;
}

static void parse_kernel(Parser *p) {
  Kernel *kernel = malloc(sizeof *kernel);
  *kernel = (Kernel){.next = p->kernels,
                     .name = strdup(p->token),
                     .max_threads = 1024,
                     .code = calloc(MAX_INSTRUCTIONS, sizeof(Instruction))};
  p->kernels = kernel;
  forget_names(p);
  hcreate_r(2 * MAX_SLOTS, &p->slot_of_name);
  new_slot(p, true);
  named_slot(p, "%tid.x");
  named_slot(p, "%ctaid.x");
  named_slot(p, "%ntid.x");
  named_slot(p, "%nctaid.x");

  advance(p);
  expect(p, "(");
  while (!accept(p, ")")) {
    parse_parameter(p);
    accept(p, ",");
  }
  if (accept(p, ".maxntid")) {
    kernel->max_threads = number(p);
    while (accept(p, ",")) kernel->max_threads *= number(p);
  }
  if (accept(p, ".minnctapersm")) number(p);
  parse_body(p);
}

static void parse_module(Parser *p) {
  advance(p);
  while (p->token[0]) {
    if (accept(p, ".version") || accept(p, ".target") || accept(p, ".address_size")) {
      advance(p);
    } else {
      accept(p, ".visible");
      expect(p, ".entry");
      parse_kernel(p);
    }
  }
  if (!p->kernels) fail(p, "there is no kernel");
}

Kernel *ptx_parse(const char *text, char *error, size_t error_size) {
  Parser *p = calloc(1, sizeof *p);
  p->at = text;
  p->error = error;
  p->error_size = error_size;
  if (setjmp(p->failed) == 0) {
    parse_module(p);
  } else {
    ptx_free(p->kernels);
    p->kernels = NULL;
  }
  Kernel *kernels = p->kernels;
  forget_names(p);
  free(p);
  return kernels;
}

void ptx_free(Kernel *kernels) {
  while (kernels) {
    Kernel *next = kernels->next;
    free(kernels->name);
    free(kernels->code);
    free(kernels->constants);
    free(kernels);
    kernels = next;
  }
}
