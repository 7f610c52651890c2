//! AWS's error codes, as the SDKs' standard mode sorts them.

/// Whether a code asks the caller to slow down.
pub fn is_throttle(code: &str) -> bool {
    matches!(
        code,
        "BandwidthLimitExceeded"
            | "EC2ThrottledException"
            | "LimitExceededException"
            | "PriorRequestNotComplete"
            | "ProvisionedThroughputExceededException"
            | "RequestLimitExceeded"
            | "RequestThrottled"
            | "RequestThrottledException"
            | "SlowDown"
            | "ThrottledException"
            | "Throttling"
            | "ThrottlingException"
            | "TooManyRequestsException"
            | "TransactionInProgressException"
    )
}

/// Whether a code is worth a retry although its status is 400.
pub fn is_transient(code: &str) -> bool {
    matches!(code, "IDPCommunicationError" | "RequestTimeout" | "RequestTimeoutException")
}

/// Whether a code says that a resource is not there, as it may for a while after it is created.
pub fn is_not_found(code: &str) -> bool {
    code.contains("NotFound") || code.starts_with("NoSuch") || code.contains("DoesNotExist")
}

/// Whether a code denies access, as it may for a while after an IAM change.
pub fn is_access_denied(code: &str) -> bool {
    code.starts_with("AccessDenied")
        || matches!(code, "AuthorizationError" | "InvalidClientTokenId" | "UnauthorizedOperation")
}
