if have_adapters
  executable('first-fit', 'first_fit.c', dependencies: [adapters_dep, libm],
             build_by_default: false)
endif
