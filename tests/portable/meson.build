# .ci/checks builds these with other compilers, where there may be no test framework.
executable('fingerprints', 'fingerprints.c', dependencies: [support_dep, core_dep],
           build_by_default: false)
if have_adapters
  executable('threads', 'threads.c', dependencies: [support_dep, adapters_dep, dependency('threads')],
             build_by_default: false)
endif
