from perdure.cli.main import app

app(prog_name="perdure")
