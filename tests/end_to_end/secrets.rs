//! Secrets reach neither the ledger nor the model.
