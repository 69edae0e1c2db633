return { onOpen = true }
