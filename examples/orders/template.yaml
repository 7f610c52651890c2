AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Takes orders, charges for them and ships them.

Parameters:
  PaymentReceives:
    Type: Number
    Default: 5

Globals:
  Function:
    Timeout: 20
    Environment:
      Variables:
        ORDERS_TABLE: !Ref Orders

Resources:
  Checkout:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: checkout/
      Handler: app.handler
      Layers: [!Ref Shared]
      Environment:
        Variables:
          PAYMENTS_QUEUE: !Ref Payments
      Policies:
        - DynamoDBWritePolicy: {TableName: !Ref Orders}
        - SQSSendMessagePolicy: {QueueName: !GetAtt Payments.QueueName}
      Events:
        PlaceOrder:
          Type: HttpApi
          Properties: {Path: /orders, Method: post}

  Charge:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: esbuild
      BuildProperties:
        EntryPoints: [src/charge.ts]
    Properties:
      Runtime: nodejs22.x
      CodeUri: payments/
      Handler: charge.handler
      Policies:
        - DynamoDBWritePolicy: {TableName: !Ref Orders}
      Events:
        Payment:
          Type: SQS
          Properties:
            Queue: !GetAtt Payments.Arn
            FunctionResponseTypes: [ReportBatchItemFailures]

  Ship:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      CodeUri: shipping/
      Handler: app.handler
      Layers: [!Ref Shared]
      Environment:
        Variables:
          LABELS_BUCKET: !Ref Labels
      Policies:
        - S3WritePolicy: {BucketName: !Ref Labels}
      Events:
        OrderPaid:
          Type: EventBridgeRule
          Properties:
            Pattern:
              detail-type: [OrderPaid]

  Shared:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      BuildMethod: python3.13
    Properties:
      ContentUri: shared/

  Orders:
    Type: AWS::Serverless::SimpleTable

  Labels:
    Type: AWS::S3::Bucket

  Payments:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 120
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt FailedPayments.Arn
        maxReceiveCount: !Ref PaymentReceives

  FailedPayments:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
