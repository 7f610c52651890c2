"""Clients that every Python function shares."""

import os

import boto3
from botocore.config import Config

_settings = Config(connect_timeout=2, read_timeout=3)

orders = boto3.resource("dynamodb", config=_settings).Table(os.environ["ORDERS_TABLE"])
sqs = boto3.client("sqs", config=_settings)
s3 = boto3.client("s3", config=_settings)
