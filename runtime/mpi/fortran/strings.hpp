#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <string>
#include <vector>

// A Fortran string is padded with blanks, and its length arrives after the procedure's other arguments.
namespace berth::runtime::fortran {

// Returns the string without its trailing blanks.
std::string trimmed(const char* text, std::size_t length);
// This drops the leading blanks too. They count only in the names of objects and in error strings.
std::string stripped(const char* text, std::size_t length);

// Returns space for so many characters and a terminator.
std::string text_buffer(std::size_t length);
void copy_padded(const char* text, char* destination, std::size_t length);

// A result whose length the program gives and gets back. In C that length counts the terminator.
class SizedText {
 public:
  SizedText(int given_length, std::size_t capacity);

  char* data() { return text_.data(); }
  // Copies the result, unless the program only asked for its length. Returns that length.
  int store(char* destination, std::size_t capacity) const;

  int size;

 private:
  std::string text_;
};

// Makes the arrays of strings that the spawning calls take, and owns them.
class StringArrays {
 public:
  // A blank string ends a list of arguments.
  char** argv(const char* strings, std::size_t length);
  // Fortran has a row of arguments for each of `count` commands.
  char*** argvs(const char* strings, std::size_t length, int count);
  char** commands(const char* strings, std::size_t length, int count);

 private:
  char** list_up_to_blank(const char* first, std::size_t length, std::size_t stride);

  std::list<std::string> strings_;
  std::list<std::vector<char*>> lists_;
  std::vector<char**> rows_;
};

}  // namespace berth::runtime::fortran
