sources = files(
  '__init__.py', '__main__.py', '_cluster.py', '_events.py', '_prices.py', '_reply.py',
  '_round.py', '_scheduler.py', '_slices.py', '_snapshot.py', '_work.py',
)
foreach source : sources
  python_package += fs.copyfile(source, install_dir: python_site / 'scaleplan/ray', kwargs: python_install)
endforeach
