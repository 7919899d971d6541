// Preloaded into a process, this resolves every name to the addresses in $LISTED_ADDRESSES, in
// their order. A hosts file would need root, and its addresses would be sorted. A name that
// begins with "silent." gets no answer.
#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints,
                           addrinfo** found) {
  const auto resolve = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  const addrinfo numeric{.ai_flags = AI_NUMERICHOST, .ai_socktype = hints->ai_socktype};
  const char* listed = std::getenv("LISTED_ADDRESSES");
  if (listed == nullptr) return EAI_NONAME;
  if (resolve(name, service, &numeric, found) == 0) return 0;
  while (std::string_view(name).starts_with("silent.")) pause();
  std::istringstream addresses(listed);
  // glibc frees a list node by node, so lists can be joined.
  for (std::string address; addresses >> address; found = &(*found)->ai_next) {
    if (const int error = resolve(address.c_str(), service, &numeric, found)) return error;
  }
  return *listed == '\0' ? EAI_NONAME : 0;
}
