"""From a document to its findings. It is handed its rules and its facts about the project."""
