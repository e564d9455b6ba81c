package runner

// userEdited hears of files that the user changed, and no command did, between two observed trees.
func (s *Session) userEdited(_, _ string, _ []string) error { return nil }
