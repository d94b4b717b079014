/** What the server said when the page connected, and the chosen assistant. */
export const session = { assistant: undefined, isReadOnly: false, hasClaude: false };
