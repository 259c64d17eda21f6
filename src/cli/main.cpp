// It is linked first, so it must use no template: see cmake/Pieces.cmake.
#include "cli/program.h"
#include "core/huge_pages.h"

int main(int argc, char** argv) {
  rocelab::prefer_huge_pages();
  return rocelab::run_program(argc, argv);
}
