from plylake.cli.main import run

run()
