from wenju.cli import main

main()
