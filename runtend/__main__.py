from runtend.cli import main

main()
