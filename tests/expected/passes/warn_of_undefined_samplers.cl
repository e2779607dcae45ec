// warning[repeat-without-normalized]: a repeating sampler without normalized coordinates is undefined; drivers differ
