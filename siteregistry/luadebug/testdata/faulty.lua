local setting = 5
error({ code = setting }) --@faulty
