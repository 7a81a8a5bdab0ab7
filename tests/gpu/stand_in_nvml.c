// Stands in for libnvidia-ml.so.1, on a machine with three GPUs of which the second cannot be opened. A
// device's handle points to its index.
#include <stdio.h>

enum { success = 0, not_supported = 3, no_permission = 4 };
static const unsigned indices[] = {0, 1, 2};

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
int nvmlInit_v2(void) { return success; }
int nvmlShutdown(void) { return success; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = sizeof indices / sizeof indices[0];
  return success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const unsigned** device) {
  *device = &indices[index];
  return index == 1 ? no_permission : success;
}

int nvmlDeviceGetUUID(const unsigned* device, char* uuid, unsigned size) {
  snprintf(uuid, size, "GPU-0000000%u", *device);
  return success;
}

int nvmlDeviceGetMinorNumber(const unsigned* device, unsigned* minor) {
  *minor = 2 - *device;
  return success;
}

int nvmlDeviceGetCpuAffinity(const unsigned* device, unsigned words, unsigned long* mask) {
  if (*device != 0 || words == 0) return not_supported;
  mask[0] = 1;
  return success;
}
// NOLINTEND(readability-identifier-naming)
