"""Sessions, chats and turns that another program drives, in Kward's RPC shapes: for `rpc` and for transports."""
