from raysum.cli.main import main

main()
