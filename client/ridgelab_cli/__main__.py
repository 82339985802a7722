from ridgelab_cli.main import app

app()
