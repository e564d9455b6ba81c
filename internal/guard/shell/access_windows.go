package shell

// mayWriteIn matters only in a sandbox.
func mayWriteIn(string) bool { return true }
