project(
  'scaleplan', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11', 'warning_level=3', 'buildtype=release', 'b_ndebug=if-release',
    # Without dpkg-dev, Meson would pick lib64, where Debian's pkg-config and ldconfig do not look.
    'libdir=lib',
  ],
)

cc = meson.get_compiler('c')
# Fused multiply-adds would make plans differ between machines.
add_project_arguments('-ffp-contract=off', language: 'c')
add_project_arguments(
  cc.get_supported_arguments('-fno-semantic-interposition', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)

pkgconfig = import('pkgconfig')
public_headers = include_directories('include')
libm = cc.find_library('m', required: false)
install_subdir('include/scaleplan', install_dir: get_option('includedir'))

subdir('lib')
if have_adapters
  subdir('bindings/cli')
  subdir('bindings/python')
endif

# Last, since tests use all of the above.
subdir('tests')
if have_adapters and is_variable('properties_dep')
  subdir('fuzz')
endif
