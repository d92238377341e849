sources = files(
  '__init__.py', '__main__.py', '_cluster.py', '_events.py', '_prices.py', '_reply.py',
  '_round.py', '_scheduler.py', '_slices.py', '_snapshot.py', '_work.py',
)
python_folders += {'scaleplan/ray': sources}
foreach source : get_option('wheel') ? [] : sources
  python_package += fs.copyfile(source)
endforeach
