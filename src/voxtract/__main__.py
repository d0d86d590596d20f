from voxtract.cli.main import main

main()
