# Every build replays the corpus as a test. With -Dlibfuzzer=true the same targets fuzz.
libfuzzer = get_option('libfuzzer')
shared_fuzz = static_library('fuzz', 'fuzz.c', libfuzzer ? [] : 'replay.c', dependencies: adapters_dep)

foreach target : ['problem', 'plan', 'quantity', 'manifest', 'trace', 'tracker', 'structured']
  program = executable(
    target, target + '.c', libfuzzer and target != 'structured' ? 'mutate.c' : [],
    link_whole: shared_fuzz,
    link_args: libfuzzer ? '-fsanitize=fuzzer' : [],
    dependencies: [adapters_dep, properties_dep],
  )
  test('corpus-' + target, program, timeout: 300, suite: 'sanitized',
       args: [libfuzzer ? '-runs=0' : [], meson.current_source_dir() / 'corpus' / target])
endforeach
