function on_save() end
