import os
from typing import Any

from shop import aws


def handler(event: dict[str, Any], context: object) -> None:
    order = event["detail"]
    aws.s3.put_object(
        Bucket=os.environ["LABELS_BUCKET"], Key=order["id"], Body=order["address"]
    )
