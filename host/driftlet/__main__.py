from driftlet.cli import main

main()
