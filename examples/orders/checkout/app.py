import json
import os
from typing import Any

from shop import aws


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    order = json.loads(event["body"])
    aws.orders.put_item(Item={"id": order["id"], "status": "placed"})
    aws.sqs.send_message(QueueUrl=os.environ["PAYMENTS_QUEUE"], MessageBody=order["id"])
    return {"statusCode": 202}
