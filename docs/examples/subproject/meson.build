project('first-plan', 'c')

# Without an installed scaleplan, Meson builds the checkout in subprojects/scaleplan.
scaleplan = dependency(
  'scaleplan', fallback: 'scaleplan',
  default_options: ['adapters=disabled', 'tests=disabled', 'default_library=static'],
)
executable('first-plan', 'first-plan.c', dependencies: scaleplan)
