"""Run the command as `python -m dsmga`."""

from dsmga.cli import main

if __name__ == "__main__":
    main(prog_name="dsmga")
