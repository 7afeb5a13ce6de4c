// The form that the parser leaves for the interpreter.
#pragma once

#include "ptx.h"

typedef enum {
  ADD, SUB, NEG, MUL, MAD, MUL_WIDE, DIV, REM, MIN, MAX,
  AND, OR, XOR, NOT, SHL, SHR, PRMT, BFI, POPC,
  FLOAT_ADD, FLOAT_MUL, FLOAT_FMA, FROM_HALF, TO_HALF, FROM_DOUBLE, TO_DOUBLE,
  MOV, JOIN, SPLIT, CVT, SELP, SETP, FLOAT_SETP,
  BRA, RET, BARRIER, BARRIER_OR, FENCE, SLEEP,
  // The rest have an address.
  LOAD, STORE, ATOMIC_ADD, ATOMIC_EXCHANGE, ATOMIC_INCREMENT, ATOMIC_CAS,
} Opcode;

typedef enum { GLOBAL, SHARED, PARAMETER } Space;
typedef enum { BLOCK, GPU, SYSTEM } Scope;

// An ordering is WEAK, or a set of the others.
enum { WEAK = 0, RELAXED = 1, ACQUIRE = 2, RELEASE = 4 };

// A comparison is the set of outcomes for which it holds.
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

// The first slots of every kernel.
enum { ALWAYS, THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE, GRID_SIZE, FIXED_SLOTS };

enum { MAX_OPERANDS = 5 };

typedef struct {
  uint8_t bits;
  bool is_signed, is_float;
} Type;

struct Instruction {
  Opcode opcode : 8;
  Space space : 8;
  Scope scope : 8;
  Type type, source_type;
  uint8_t comparison, vector_length, ordering;
  uint8_t poll_index;  // Counts the kernel's strong loads and atomic operations.
  bool guard_negated;
  int guard;
  int operands[MAX_OPERANDS];  // Slots, in the order written, but with an address first.
  int64_t offset;              // What an address adds to its register, or a branch's target.
};

// A slot may hold junk above its register's width, which this cuts off.
static inline uint64_t extend(uint64_t value, Type type) {
  int spare = 64 - type.bits;
  return type.is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

// Fills in what a mnemonic such as "setp.lt.s32" says. Returns false if it is not implemented.
bool ptx_decode(const char *mnemonic, Instruction *instruction);
