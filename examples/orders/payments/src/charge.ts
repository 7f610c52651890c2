import pRetry from "p-retry";
import { markPaid } from "./store/orders";

interface Batch {
  Records: { messageId: string; body: string }[];
}

export const handler = async (event: Batch) => {
  const batchItemFailures: { itemIdentifier: string }[] = [];
  for (const record of event.Records) {
    try {
      await pRetry(() => markPaid(record.body), { retries: 2 });
    } catch (error) {
      console.error(error);
      batchItemFailures.push({ itemIdentifier: record.messageId });
    }
  }
  return { batchItemFailures };
};
