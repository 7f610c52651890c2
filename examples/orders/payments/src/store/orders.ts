import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient, UpdateCommand } from "@aws-sdk/lib-dynamodb";

const db = DynamoDBDocumentClient.from(new DynamoDBClient({}));

export async function markPaid(id: string): Promise<void> {
  await db.send(
    new UpdateCommand({
      TableName: process.env.ORDERS_TABLE,
      Key: { id },
      UpdateExpression: "SET paid = :yes",
      ExpressionAttributeValues: { ":yes": true },
    }),
  );
}
