from cuewave.cli import main

main(prog_name="cuewave")
