// Package protocol holds Goalpost's wire types and its method table.
//
// The TypeScript types and the method reference are generated from this package, so a comment
// here is documentation that users read. Several of these types are also stored on disk: add
// fields freely, but never rename one or change its meaning without a storage migration.
package protocol

//go:generate go run ./generate ..
