// Version 2 of cgroups has no list of devices. The kernel instead calls an eBPF program at each open, which
// answers 1 to allow it and 0 to refuse it.
#include "nodeagent/device_filter.hpp"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace berth {
namespace {

std::vector<bpf_insn> filter_program(std::span<const dev_t> devices) {
  // The kernel passes a bpf_cgroup_dev_ctx in register 1, and takes the answer from register 0.
  constexpr std::uint8_t load = BPF_LDX | BPF_MEM | BPF_W;
  constexpr std::uint8_t skip_unless_equal = BPF_JMP | BPF_JNE | BPF_K;
  constexpr std::uint8_t set = BPF_ALU | BPF_MOV | BPF_K;
  std::vector<bpf_insn> program = {{load, BPF_REG_2, BPF_REG_1, offsetof(bpf_cgroup_dev_ctx, access_type), 0},
                                   {BPF_ALU | BPF_AND | BPF_K, BPF_REG_2, 0, 0, 0xffff},
                                   {load, BPF_REG_3, BPF_REG_1, offsetof(bpf_cgroup_dev_ctx, major), 0},
                                   {load, BPF_REG_4, BPF_REG_1, offsetof(bpf_cgroup_dev_ctx, minor), 0},
                                   {set, BPF_REG_0, 0, 0, 1}};
  for (const dev_t device : devices) {
    program.insert(program.end(), {{skip_unless_equal, BPF_REG_2, 0, 3, BPF_DEVCG_DEV_CHAR},
                                   {skip_unless_equal, BPF_REG_3, 0, 2, static_cast<int>(major(device))},
                                   {skip_unless_equal, BPF_REG_4, 0, 1, static_cast<int>(minor(device))},
                                   {set, BPF_REG_0, 0, 0, 0}});
  }
  program.push_back({BPF_JMP | BPF_EXIT, 0, 0, 0, 0});
  return program;
}

// The kernel refuses a request unless all of the union's unused bytes are zero.
bpf_attr blank_request() {
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  return request;
}

}  // namespace

void close_devices(const std::filesystem::path& cgroup, std::span<const dev_t> devices) {
  const std::vector<bpf_insn> program = filter_program(devices);
  bpf_attr loading = blank_request();
  loading.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  loading.insn_cnt = static_cast<std::uint32_t>(program.size());
  loading.insns = reinterpret_cast<std::uintptr_t>(program.data());
  loading.license = reinterpret_cast<std::uintptr_t>("Apache-2.0");
  const Fd filter(static_cast<int>(::syscall(__NR_bpf, BPF_PROG_LOAD, &loading, sizeof loading)));
  if (!filter) throw_errno("load the filter that holds the job to its GPUs");

  const Fd directory = open_file(cgroup, O_RDONLY | O_DIRECTORY);
  bpf_attr attaching = blank_request();
  attaching.target_fd = static_cast<std::uint32_t>(directory.get());
  attaching.attach_bpf_fd = static_cast<std::uint32_t>(filter.get());
  attaching.attach_type = BPF_CGROUP_DEVICE;
  // Filters that systemd has put on the cgroups above this one still apply.
  attaching.attach_flags = BPF_F_ALLOW_MULTI;
  if (::syscall(__NR_bpf, BPF_PROG_ATTACH, &attaching, sizeof attaching) != 0)
    throw_errno("hold the job to its GPUs");
}

}  // namespace berth
