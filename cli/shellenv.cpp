#include <fmt/format.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"

namespace berth::cli {

int shellenv(const Arguments& arguments) {
  parse({.synopsis = "berth shellenv",
         .summary = "Print the shell lines that put berth's qsub, mpirun, mpicc and pkg-config files ahead "
                    "of any others.\nAn interactive bash also gets completion.",
         .example = "eval \"$(berth shellenv)\""},
        arguments);
  // The semicolon is for an eval without quotes, which joins the lines.
  for (const auto& [name, folder] : {std::pair{"PATH", "bin"}, {"PKG_CONFIG_PATH", "lib/pkgconfig"}})
    fmt::print("export {0}={1}\"${{{0}:+:${0}}}\";\n", name,
               shell_word((install_prefix() / folder).native()));
  fmt::print("[ -z \"${{BASH_VERSION-}}\" ] || [ -z \"${{PS1-}}\" ] || . {};\n",
             shell_word((install_prefix() / "share/berth/completion.bash").native()));
  return 0;
}

}  // namespace berth::cli
