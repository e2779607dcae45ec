// error[missing-feature]: this needs 64-bit integers (int64): --without int64
