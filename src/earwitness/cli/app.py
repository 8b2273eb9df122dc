"""The tree of commands. Each imports its engines when it runs, so that the others start fast."""

import click

import earwitness
from earwitness.cli import analyse, curate, data, evaluate, serve, train
from earwitness.cli.framework import Group

app = Group("Rich speech transcription: the words, with the sounds between and behind them.")
click.version_option(earwitness.__version__, message="earwitness %(version)s", help="Print the version.")(app)

app.add(analyse.transcribe)
app.add(analyse.detect)
app.add(analyse.bursts)
app.add(curate.convert)
app.add(curate.find)
app.add(curate.edit)
app.add(serve.serve)
app.add(analyse.classes)
app.members |= {"data": data.app, "evaluate": evaluate.app, "train": train.app}
