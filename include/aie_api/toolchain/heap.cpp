// A kernel that uses the heap gets one of its own, so that an overrun or a second `free` cannot
// damage the program's. The generated entry points include this after support.cpp.

#include <dlfcn.h>

extern "C" {
/// The loader sets these, to memory that lies between inaccessible pages.
char* ironsand_heap_start;
char* ironsand_heap_end;
}

namespace heap {
namespace {

/// The live blocks, from the highest. They are listed here, where no overrun of one can reach.
struct Block {
  char* start;
  size_t bytes;
} blocks[256];
size_t block_count;

/// The program's function of that name. It takes what this heap has no room for.
template <class Result, class... Arguments>
Result call_program(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

bool holds(const void* pointer) {
  return pointer >= ironsand_heap_start && pointer < ironsand_heap_end;
}

Block* find(const void* pointer) {
  for (Block* block = blocks + block_count; block-- != blocks;) {
    if (block->start == pointer) return block;
  }
  ironsand_core->misuse = "it freed memory twice, or from the middle";
  __builtin_trap();
}

/// Blocks go downwards from the end, so that a long overrun soon leaves the heap.
void* allocate(size_t bytes, size_t alignment = 64) {
  char* lowest = block_count != 0 ? blocks[block_count - 1].start : ironsand_heap_end;
  const auto room = static_cast<size_t>(lowest - ironsand_heap_start);
  if (block_count == sizeof blocks / sizeof *blocks || bytes > room || alignment > room - bytes) {
    return nullptr;
  }
  char* start = lowest - (bytes != 0 ? bytes : 1);
  start -= reinterpret_cast<uintptr_t>(start) % alignment;
  blocks[block_count++] = {start, bytes};
  return start;
}

// Each of the rest stands for the library's function `name`.

void* take(const char* name, size_t bytes, size_t second, size_t) {
  void* block = allocate(bytes);
  return block != nullptr ? block : call_program<void*>(name, bytes, second);
}

void* take_aligned(const char* name, size_t bytes, size_t alignment, size_t third) {
  void* block = allocate(bytes, alignment);
  return block != nullptr ? block : call_program<void*>(name, bytes, alignment, third);
}

void* take_zeroed(const char* name, size_t count, size_t size, size_t) {
  size_t bytes = 0;
  void* block = __builtin_mul_overflow(count, size, &bytes) ? nullptr : allocate(bytes);
  return block != nullptr ? __builtin_memset(block, 0, bytes)
                          : call_program<void*>(name, count, size);
}

void* give_back(const char* name, size_t address, size_t second, size_t third) {
  void* pointer = reinterpret_cast<void*>(address);
  if (!holds(pointer)) return call_program<void*>(name, pointer, second, third);
  Block* block = find(pointer);
  for (--block_count; block != blocks + block_count; ++block) block[0] = block[1];
  return nullptr;
}

void* resize(const char* name, size_t address, size_t bytes, size_t) {
  void* pointer = reinterpret_cast<void*>(address);
  if (pointer == nullptr) return take("malloc", bytes, 0, 0);
  if (!holds(pointer)) return call_program<void*>(name, pointer, bytes);
  const size_t old_bytes = find(pointer)->bytes;
  void* moved = take("malloc", bytes, 0, 0);
  if (moved == nullptr) return nullptr;
  __builtin_memcpy(moved, pointer, bytes < old_bytes ? bytes : old_bytes);
  give_back("free", address, 0, 0);
  return moved;
}

}  // namespace
}  // namespace heap
