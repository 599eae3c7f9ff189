package blueprint

import "slices"

// Intact reports whether a blueprint that was read back from its stored form
// still has what Load promises of its nodes, on which every workflow relies.
func (b *Blueprint) Intact() bool {
	isCount := func(count int) bool { return count >= 0 && count <= maxInstances }
	if b == nil || slices.ContainsFunc(b.Groups, func(group Group) bool { return !isCount(group.Instances) }) {
		return false
	}
	earlier := make(map[string]bool, len(b.Nodes))
	for _, node := range b.Nodes {
		if node == nil || earlier[node.ID] || !isCount(node.Instances) ||
			slices.ContainsFunc(node.Relationships, func(link Relationship) bool { return !earlier[link.Target] }) {
			return false
		}
		earlier[node.ID] = true
	}
	return true
}
