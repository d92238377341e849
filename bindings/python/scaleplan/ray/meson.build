sources = files(
  '__init__.py', '__main__.py', '_cluster.py', '_events.py', '_failures.py', '_fallback.py',
  '_install.py', '_lifetime.py', '_metrics.py', '_prices.py', '_reply.py', '_resize.py',
  '_round.py', '_scheduler.py', '_settings.py', '_shares.py', '_slices.py', '_snapshot.py',
  '_versions.py', '_work.py',
)
foreach source : sources
  python_package += fs.copyfile(source, install_dir: python_site / 'scaleplan/ray', kwargs: python_install)
endforeach
