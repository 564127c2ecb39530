"""Entry point of `python -m yibi` and of the packaged program."""

from multiprocessing import freeze_support

from yibi.cli import main

freeze_support()  # The packaged program starts worker processes by executing itself.
main()
