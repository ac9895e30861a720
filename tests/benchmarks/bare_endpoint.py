"""The least that a durable save can be: Flask validates, looks up, and commits one row."""

import json
import os

from flask import Flask, request
from pydantic import BaseModel
from sqlalchemy import Column, Integer, MetaData, Table, Text, create_engine, event, select

metadata = MetaData()
sessions = Table("sessions", metadata, Column("token", Text, primary_key=True))
trials = Table(
    "trials",
    metadata,
    Column("token", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("data", Text),
)


class Response(BaseModel):
    seq: int
    data: dict


class Save(BaseModel):
    token: str
    responses: list[Response]


def open_engine(path):
    engine = create_engine(f"sqlite:///{path}", connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def be_durable(connection, _):
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")

    return engine


def create_app():
    app, engine = Flask(__name__), open_engine(os.environ["BARE_DATABASE"])

    @app.post("/play/save")
    def save():
        sent = Save.model_validate_json(request.data)
        [response] = sent.responses
        with engine.begin() as connection:
            token = connection.execute(select(sessions).filter_by(token=sent.token)).scalar_one()
            row = {"token": token, "seq": response.seq, "data": json.dumps(response.data)}
            connection.execute(trials.insert(), row)
        return {"live": True}

    return app
