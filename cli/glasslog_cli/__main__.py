from glasslog_cli.main import main

main(prog_name="glasslog")
