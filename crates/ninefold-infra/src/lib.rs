//! Reads CloudFormation, SAM, CDK output and state machines into ninefold's model.
