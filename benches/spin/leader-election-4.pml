chan c_0=[5] of {byte}; chan c_1=[5] of {byte}; chan c_2=[5] of {byte}; chan c_3=[5] of {byte}; /* 128+id = elected */
proctype P(chan l,r; byte id) { xr l; xs r; byte v; bit me; r!id;
 do :: l?v; if
   :: atomic { v>=128 -> assert(v-128==4 && me==(id==4)); if :: !me -> r!v :: else fi; v=0; id=0; me=0 }; break
   :: atomic { v<128 && v>id -> r!v; v=0 }
   :: atomic { v==id -> me=1; r!128+id; v=0 }
   :: d_step { v<id -> v=0 } fi od; end: false }
init { bit x[4]; byte t; atomic {
  if :: !x[0] -> x[0]=1; t=1 :: !x[1] -> x[1]=1; t=2 :: !x[2] -> x[2]=1; t=3 :: !x[3] -> x[3]=1; t=4 fi; run P(c_3,c_0,t);
  if :: !x[0] -> x[0]=1; t=1 :: !x[1] -> x[1]=1; t=2 :: !x[2] -> x[2]=1; t=3 :: !x[3] -> x[3]=1; t=4 fi; run P(c_0,c_1,t);
  if :: !x[0] -> x[0]=1; t=1 :: !x[1] -> x[1]=1; t=2 :: !x[2] -> x[2]=1; t=3 :: !x[3] -> x[3]=1; t=4 fi; run P(c_1,c_2,t);
  if :: !x[0] -> x[0]=1; t=1 :: !x[1] -> x[1]=1; t=2 :: !x[2] -> x[2]=1; t=3 :: !x[3] -> x[3]=1; t=4 fi; run P(c_2,c_3,t);
  d_step { x[0]=0; x[1]=0; x[2]=0; x[3]=0; t=0 }
} }
