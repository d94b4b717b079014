"""Documents made of headings and paragraphs: one draft for each section."""
